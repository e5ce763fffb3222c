"""bide.awx beside awx.awx, in one run against the simulator. docs/performance.md gives the method."""
