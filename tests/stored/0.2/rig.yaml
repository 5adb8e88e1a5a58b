port: emulated
calibration: calibration/arm.json
cameras:
  wrist: wrist.jpg
  fixed: fixed.jpg
