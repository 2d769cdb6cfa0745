"""Fails if the cache folder that is named holds a kernel with types that a wheel does not ship."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from build_kernels import find_jobs
from gainratio._runtime.signatures import digest_of

shipped = {(job.name, digest_of(job.signature)) for job in find_jobs()}
used = {tuple(path.name.split("-")[:2]) for path in Path(sys.argv[1]).glob("*.kernel")}
if not used:
    sys.exit("The cache is empty, so nothing was checked.")
if others := sorted({name for name, _ in used - shipped}):
    sys.exit(f"These entry points were called with types that a wheel would compile for: {others}")
print(f"All {len(used)} signatures that were used are shipped.")
