"""What a robot did: signatures, their distances, traits, and which behaviors are really different."""
