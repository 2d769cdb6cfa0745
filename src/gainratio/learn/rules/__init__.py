"""C4.5 rule sets."""

from gainratio.learn.rules.induction import learn_rules

__all__ = ["learn_rules"]
