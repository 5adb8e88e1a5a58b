# Measured by `firstlaw rig teach`, in the arm's base frame.
calibration: b5392926e64a6459617def5da9e24c5b775dc1223c157fceb2337a624f3e7f97
table_z_m: -0.0036
