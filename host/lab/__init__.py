"""Work with robots: links, trials, the twin and calibration."""
