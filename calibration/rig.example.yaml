# `firstlaw rig init` writes a file like this as rig.yaml. Paths are relative to the file.
port: /dev/ttyACM0                  # or COM4
calibration: example.json           # lerobot's file, or a lerobot id
cameras:
  wrist: 2                          # an index or device; an image or video file for bench tests
  fixed: {source: 1, width: 640, height: 480, rotate: 180}
home: {shoulder_pan: 7, shoulder_lift: -102}   # optional
limits: {gripper: [40, 100]}                   # optional, narrower than the calibration
speed_deg_s: 45                                # optional; this is the default
