from setuptools import setup

setup(
    name="percept_ros",
    version="0.1.0",
    packages=["percept_ros"],
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/percept_ros"]),
        ("share/percept_ros", ["package.xml"]),
        ("share/percept_ros/config", ["config/percept.yaml"]),
        ("share/percept_ros/launch", ["launch/percept.launch.xml"]),
    ],
    entry_points={"console_scripts": ["percept_node = percept_ros.node:main"]},
)
