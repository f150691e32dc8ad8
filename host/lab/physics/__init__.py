"""What gives a twin a reality gap: rigid-body physics, hidden faults and named damage."""
