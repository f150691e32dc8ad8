"""From the studies of the two papers to their pages in docs/."""
