# Copy this file, and give it to the launch file as params_file. docs/reference/ros2.md explains each parameter.
/**:
  ros__parameters:
    url: http://localhost:8470
    token_file: ""
    ca_file: ""
    timeout: 10.0

    image_transport: raw
    depth_transport: raw
    rectified: auto
    depth_scale: 0.0
    camera: ""
    max_skew: 0.02
    max_frame_age: 0.0
    frame_timeout: 2.0

    robot_frame: ""
    wrist_frame: ""
    map: ""
    map_frame: map
    base_frame: base_link

    continuous: [""]
    period: 0.5
    options:
      grasps: [""]
