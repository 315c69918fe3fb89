<launch>
  <arg name="params_file" default="$(find-pkg-share percept_ros)/config/percept.yaml"/>
  <arg name="use_sim_time" default="false" description="true while a bag plays with --clock"/>
  <!-- These are the topics of the RealSense driver, launched with align_depth.enable:=true. -->
  <arg name="image" default="/camera/camera/color/image_raw"/>
  <arg name="depth" default="/camera/camera/aligned_depth_to_color/image_raw"/>
  <arg name="camera_info" default="/camera/camera/color/camera_info"/>

  <node pkg="percept_ros" exec="percept_node" name="percept" output="screen">
    <param from="$(var params_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <remap from="image" to="$(var image)"/>
    <remap from="depth" to="$(var depth)"/>
    <remap from="camera_info" to="$(var camera_info)"/>
  </node>
</launch>
