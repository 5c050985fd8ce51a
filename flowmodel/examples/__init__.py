"""Models to run and to copy: ``python -m flowmodel.examples.two_queues [folder]``."""
