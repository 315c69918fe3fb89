# False if there is no answer. The rest of the response is then empty, and says nothing about the scene.
bool answered

# Without an answer: the daemon's error code, or unreachable, timeout, no_frame, no_transform or bad_input.
string code
string detail

# With one: its reason, such as found or no_grasp, and all of it as JSON.
string reason
string json
