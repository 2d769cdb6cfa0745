"""`python -m gainratio` is the `gainratio` command."""

import sys

from gainratio.cli.main import main

sys.exit(main())
