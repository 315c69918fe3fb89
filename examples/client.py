"""Posts an RGB-D frame to perceptd and prints the best grasp.

Usage: client.py URL IMAGE DEPTH fx,fy,cx,cy METRES_PER_COUNT
"""

import sys

import percept


def describe(answer: percept.models.GraspAnswer) -> str:
    if not answer.grasps or (best := answer.grasps[0]).position is None:
        return f"nothing to grasp ({answer.reason}); rejected: {answer.rejected}"
    return f"open to {best.opening:.3f} m and go to {best.position.tolist()} in the {answer.frame} frame"


if __name__ == "__main__":
    if len(sys.argv) != 6:
        sys.exit(__doc__)
    url, image, depth, intrinsics, scale = sys.argv[1:]
    try:
        print(
            describe(
                percept.Client(url).grasps(image=image, depth=depth, intrinsics=intrinsics, depth_scale=float(scale))
            )
        )
    except percept.Error as error:
        sys.exit(str(error))
