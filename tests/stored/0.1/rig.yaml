port: COM4
calibration: calibration/arm.json
cameras:
  wrist: 2
  fixed: {source: 1, width: 640, height: 480, rotate: 180}
home: {shoulder_pan: 7, shoulder_lift: -102}
limits: {gripper: [40, 100]}
speed_deg_s: 30
