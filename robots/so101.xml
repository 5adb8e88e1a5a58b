<!-- The SO-101 as 33 boxes on a table. Metres and radians; x forward, y left, z up.
     Joint frames, limits and masses: so101_new_calib in TheRobotStudio/SO-ARM100 (Apache-2.0).
     Wrist camera: after robotstudio_so101 in google-deepmind/mujoco_menagerie (Apache-2.0), set further back and
     with a wider lens, so that it sees the table from the rest pose. -->
<mujoco>
  <compiler angle="radian" />
  <!-- Without noslip, MuJoCo's soft friction lets a gripped thing creep out of the jaws. -->
  <option integrator="implicitfast" timestep="0.005" cone="elliptic" impratio="10" noslip_iterations="3" />
  <default>
    <default class="servo">
      <!-- The gears' friction keeps a limp wrist where it was left. -->
      <joint damping="0.6" frictionloss="0.15" solimpfriction="0.999 0.9999 0.001" armature="0.028" />
      <position kp="400" kv="4" timeconst="0.015" forcerange="-2.94 2.94" />
    </default>
    <default class="link">
      <geom type="box" />
    </default>
    <default class="jaw">
      <geom type="box" condim="6" friction="1 5e-3 5e-4" solref="0.01 1" priority="1" />
    </default>
  </default>
  <worldbody>
    <geom name="table" type="plane" size=".8 .8 .1" pos="0 0 -.0024" rgba=".42 .52 .56 1" />
    <camera name="fixed" pos=".66 -.11 .45" xyaxes="0.307 0.952 -0.000 -0.619 0.200 0.759" fovy="44" />
    <body name="base" pos="0 0 0" quat="1 0 0 0">
      <inertial pos="0.0137179 -5.19711e-05 0.0334843" mass="0.147" fullinertia="0.000114686 0.000136117 0.000130364 -4.59787e-07 4.97151e-06 9.75275e-08" />
      <geom class="link" pos="0.0211 0 0.00635" size="0.0435 0.0555 0.00875" rgba="1 .82 .12 1" />
      <geom class="link" pos="-0.0045 -0.0002 0.04235" size="0.0265 0.0255 0.02725" rgba="1 .82 .12 1" />
      <geom class="link" pos="0.0263 0 0.0441" size="0.0227 0.0124 0.0198" rgba=".12 .12 .12 1" />
      <geom class="link" pos="0.0375 0.0014 0.04885" size="0.0155 0.0238 0.01315" rgba="1 .82 .12 1" />
      <body name="shoulder" pos="0.0388353 0 0.0624" quat="0 0 -1 0">
        <inertial pos="-0.0307604 -1.66727e-05 -0.0252713" mass="0.100006" fullinertia="8.3759e-05 8.10403e-05 2.39783e-05 7.55525e-08 -1.16342e-06 1.54663e-07" />
        <joint class="servo" name="shoulder_pan" range="-1.91986 1.91986" />
        <geom class="link" pos="-0.0304 0 -0.0417" size="0.0124 0.0198 0.0227" rgba=".12 .12 .12 1" />
        <geom class="link" pos="-0.03155 0.00115 -0.024" size="0.01905 0.02755 0.014" rgba="1 .82 .12 1" />
        <geom class="link" pos="-0.0177 0 -0.01" size="0.0299 0.023 0.007" rgba="1 .82 .12 1" />
        <geom class="link" pos="-0.0428 0 0.0165" size="0.0048 0.0197 0.0195" rgba="1 .82 .12 1" />
        <geom class="link" pos="-0.0177 0 0.0411" size="0.0299 0.0197 0.0051" rgba="1 .82 .12 1" />
        <body name="upper_arm" pos="-0.0303992 -0.0182778 -0.0542" quat="0.5 -0.5 -0.5 -0.5">
          <inertial pos="-0.0898471 -0.00838224 0.0184089" mass="0.103" fullinertia="4.08002e-05 0.000147318 0.000142487 -1.97819e-05 -4.03016e-08 8.97326e-09" />
          <joint class="servo" name="shoulder_lift" range="-1.74533 1.74533" />
          <geom class="link" pos="-0.0325 0 -0.00775" size="0.0445 0.012 0.00575" rgba="1 .82 .12 1" />
          <geom class="link" pos="-0.0325 0 0.0464" size="0.0445 0.012 0.0074" rgba="1 .82 .12 1" />
          <geom class="link" pos="-0.0891 -0.00025 0.0182" size="0.0411 0.01225 0.025" rgba="1 .82 .12 1" />
          <geom class="link" pos="-0.1126 -0.0155 0.0183" size="0.0124 0.0227 0.0198" rgba=".12 .12 .12 1" />
          <body name="lower_arm" pos="-0.11257 -0.028 0" quat="0.707107 0 0 0.707107">
            <inertial pos="-0.0980701 0.00324376 0.0182831" mass="0.104" fullinertia="2.87438e-05 0.000159844 0.00014529 7.41152e-06 1.26409e-06 -4.90188e-08" />
            <joint class="servo" name="elbow_flex" range="-1.69 1.69" />
            <geom class="link" pos="-0.0205 0 -0.007" size="0.0325 0.012 0.005" rgba="1 .82 .12 1" />
            <geom class="link" pos="-0.0205 0 0.0457" size="0.0325 0.012 0.0067" rgba="1 .82 .12 1" />
            <geom class="link" pos="-0.0665 0 0.019" size="0.0245 0.012 0.023" rgba="1 .82 .12 1" />
            <geom class="link" pos="-0.1047 0.00345 0.02" size="0.014 0.01845 0.0282" rgba="1 .82 .12 1" />
            <geom class="link" pos="-0.1224 0.0052 0.0183" size="0.0227 0.0124 0.0198" rgba=".12 .12 .12 1" />
            <body name="wrist" pos="-0.1349 0.0052 0" quat="0.707107 0 0 -0.707107">
              <inertial pos="-0.000103312 -0.0386143 0.0281156" mass="0.079" fullinertia="3.68263e-05 2.5391e-05 2.1e-05 1.7893e-08 -5.28128e-08 3.6412e-06" />
              <joint class="servo" name="wrist_flex" range="-1.65806 1.65806" />
              <geom class="link" pos="0 -0.004 -0.0055" size="0.012 0.016 0.0035" rgba="1 .82 .12 1" />
              <geom class="link" pos="0 -0.004 0.0445" size="0.012 0.016 0.0055" rgba="1 .82 .12 1" />
              <geom class="link" pos="-0.00065 -0.0316 0.0185" size="0.01635 0.0144 0.0275" rgba="1 .82 .12 1" />
              <geom class="link" pos="0 -0.0428 0.0306" size="0.0124 0.0198 0.0227" rgba=".12 .12 .12 1" />
              <geom class="link" pos="-0.00065 -0.053 0.0185" size="0.01635 0.007 0.0185" rgba="1 .82 .12 1" />
              <body name="gripper" pos="0 -0.0611 0.0181" quat="0.0172091 -0.0172091 0.706897 0.706897">
                <inertial pos="0.000213627 0.000245138 -0.025187" mass="0.087" fullinertia="2.75087e-05 4.33657e-05 3.45059e-05 -3.35241e-07 -5.7352e-06 -5.17847e-08" />
                <joint class="servo" name="wrist_roll" range="-2.74385 2.84121" />
                <geom class="jaw" pos="-0.0026 -0.001 -0.005" size="0.0326 0.025 0.006" rgba="1 .82 .12 1" />
                <geom class="jaw" pos="0.0077 0.0005 -0.0234" size="0.0227 0.0198 0.0124" rgba=".12 .12 .12 1" />
                <geom class="jaw" pos="-0.0151 0 -0.02475" size="0.0201 0.024 0.01375" rgba="1 .82 .12 1" />
                <geom class="jaw" pos="-0.0225 0 -0.05175" size="0.0105 0.012 0.01325" rgba="1 .82 .12 1" />
                <geom class="jaw" pos="-0.01725 0 -0.0775" size="0.00675 0.0085 0.0125" rgba="1 .82 .12 1" />
                <geom class="jaw" pos="-0.01195 0 -0.0972" size="0.00405 0.0065 0.0072" rgba="1 .82 .12 1" />
                <site name="tool" pos="-0.0079 -0.000218121 -0.0981274" group="3" />
                <camera name="wrist" pos="0 .075 -.012" euler="-.55 0 0" fovy="75" />
                <body name="moving_jaw" pos="0.0202 0.0188 -0.0234" quat="0.707107 0.707107 0 0">
                  <inertial pos="-0.00157495 -0.0300244 0.0192755" mass="0.012" fullinertia="6.61427e-06 1.89032e-06 5.28738e-06 -3.19807e-07 -5.90717e-09 -1.09945e-07" />
                  <joint class="servo" name="gripper" range="-0.174533 1.74533" />
                  <geom class="jaw" pos="0 -0.006 0.0189" size="0.01 0.016 0.024" rgba="1 .82 .12 1" />
                  <geom class="jaw" pos="-0.00115 -0.0405 0.019" size="0.00715 0.0185 0.01" rgba="1 .82 .12 1" />
                  <geom class="jaw" pos="-0.00415 -0.06475 0.0189" size="0.00615 0.00575 0.0074" rgba="1 .82 .12 1" />
                  <geom class="jaw" pos="-0.00765 -0.07625 0.0189" size="0.00465 0.00575 0.0059" rgba="1 .82 .12 1" />
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <contact>
    <exclude body1="base" body2="shoulder" />
  </contact>
  <actuator>
    <position class="servo" name="shoulder_pan" joint="shoulder_pan" />
    <position class="servo" name="shoulder_lift" joint="shoulder_lift" />
    <position class="servo" name="elbow_flex" joint="elbow_flex" />
    <position class="servo" name="wrist_flex" joint="wrist_flex" />
    <position class="servo" name="wrist_roll" joint="wrist_roll" />
    <position class="servo" name="gripper" joint="gripper" kv="1" forcerange="-0.8 0.8" />
  </actuator>
</mujoco>
