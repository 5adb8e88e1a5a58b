# Measured by `firstlaw rig teach`, in the arm's base frame.
calibration: b5392926e64a6459617def5da9e24c5b775dc1223c157fceb2337a624f3e7f97
size_px: [640, 480]
focal_px: 491.36
distortion: 0.13423
position_m: [0.58849, -0.16344, 0.38632]
rotation_vector_rad: [-1.99878, -1.297239, 0.58449]
picture_sha256: d34d183a1eafa3d478c64447aa82200e25f5c147c360773c5bb45ce7b82b9cad
arm_pose: [0.0, -104.0, 90.0, 38.0, -90.0, 0.0]
