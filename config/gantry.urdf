<?xml version="1.0"?>
<!-- The shipped rig's gantry, for drawing only. The joints' positions are the suction
     face's x, y, z and yaw in the `line` frame, so the pad is drawn in its place on any rig. -->
<robot name="marble_line">
  <material name="steel"><color rgba="0.55 0.57 0.6 1"/></material>
  <material name="orange"><color rgba="0.95 0.5 0.1 1"/></material>
  <material name="rubber"><color rgba="0.1 0.1 0.1 1"/></material>

  <link name="line">
    <visual><origin xyz="2.35 2.3 2"/><geometry><box size="4.2 0.05 0.05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="2.35 -2.3 2"/><geometry><box size="4.2 0.05 0.05"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.275 2.3 1"/><geometry><box size="0.05 0.05 2"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.275 -2.3 1"/><geometry><box size="0.05 0.05 2"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="4.425 2.3 1"/><geometry><box size="0.05 0.05 2"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="4.425 -2.3 1"/><geometry><box size="0.05 0.05 2"/></geometry><material name="steel"/></visual>
  </link>

  <link name="bridge">
    <visual><origin xyz="0 0 2.055"/><geometry><box size="0.06 4.65 0.06"/></geometry><material name="orange"/></visual>
  </link>
  <joint name="gantry_x" type="prismatic">
    <parent link="line"/><child link="bridge"/><axis xyz="1 0 0"/>
    <limit lower="0.3" upper="4.4" effort="1000" velocity="1.5"/>
  </joint>

  <link name="carriage">
    <visual><origin xyz="0 0 2.055"/><geometry><box size="0.16 0.16 0.14"/></geometry><material name="orange"/></visual>
  </link>
  <joint name="gantry_y" type="prismatic">
    <parent link="bridge"/><child link="carriage"/><axis xyz="0 1 0"/>
    <limit lower="-2.2" upper="2.2" effort="1000" velocity="1.5"/>
  </joint>

  <link name="mast">
    <visual><origin xyz="0 0 0.98"/><geometry><box size="0.04 0.04 1.9"/></geometry><material name="steel"/></visual>
  </link>
  <joint name="gantry_z" type="prismatic">
    <parent link="carriage"/><child link="mast"/><axis xyz="0 0 1"/>
    <limit lower="0.1" upper="1.5" effort="1000" velocity="1.5"/>
  </joint>

  <link name="pad">
    <visual><origin xyz="0 0 0.015"/><geometry><box size="0.14 0.1 0.03"/></geometry><material name="rubber"/></visual>
  </link>
  <joint name="gantry_yaw" type="continuous">
    <parent link="mast"/><child link="pad"/><axis xyz="0 0 1"/>
  </joint>
</robot>
