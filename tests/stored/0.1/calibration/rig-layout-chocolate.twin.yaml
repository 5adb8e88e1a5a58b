# Measured by `firstlaw rig teach`, in the arm's base frame.
calibration: b5392926e64a6459617def5da9e24c5b775dc1223c157fceb2337a624f3e7f97
task: chocolate
twin: true
props:
  chocolate:
    centre_m: [0.3002, -0.0196, 0.0049]
    half_size_m: [0.0449, 0.0562, 0.0073]
    yaw_deg: 0.0
  banana:
    centre_m: [0.2439, -0.135, 0.0116]
    half_size_m: [0.0695, 0.0386, 0.0133]
    yaw_deg: 0.0
  platter:
    centre_m: [0.25, 0.13, 0.0066]
    half_size_m: [0.078, 0.078, 0.009]
    yaw_deg: 0.0
  cat:
    centre_m: [0.1618, 0.3181, 0.0887]
    half_size_m: [0.0797, 0.0802, 0.0911]
    yaw_deg: 0.0
