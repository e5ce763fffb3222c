"""bide.awx beside awx.awx, in one run against the simulator or a real controller.

docs/performance.md gives the method.
"""
