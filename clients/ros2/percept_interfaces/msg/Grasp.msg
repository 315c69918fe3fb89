# Of the tool centre point. z approaches, and x closes.
geometry_msgs/Pose pose
geometry_msgs/Pose pregrasp
float64 quality

# How far to open the fingers, in metres. 0 for a suction cup.
float64 opening

# How well a suction cup seals, from 0 to 1. 0 for fingers.
float64 seal

# The same for grasps on one object.
int32 instance

# For a pick of an object with a mesh: its pose, its pose in the tool's frame, and whether another pose fits as well.
geometry_msgs/Pose[<=1] object_pose
geometry_msgs/Pose[<=1] object_in_tool
bool ambiguous

# The stored gripper that such a pick is for, or empty for the default one.
string gripper
