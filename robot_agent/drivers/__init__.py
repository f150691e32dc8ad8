"""From the agent to the hardware: one driver per kind of robot."""
