# Of the tool centre point. z approaches, and x closes.
geometry_msgs/Pose pose
geometry_msgs/Pose pregrasp
float64 quality

# How far to open the fingers, in metres. 0 for a suction cup.
float64 opening

# How well a suction cup seals, from 0 to 1. 0 for fingers.
float64 seal

# The same for grasps on one object, or -1 if that is not known.
int32 instance
