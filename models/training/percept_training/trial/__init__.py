"""A closed-loop trial in PyBullet, which uses perceptd as a robot would."""
