# yaml-language-server: $schema=schema.json
#
# Which microchips pass, from two test results? No straight line parts them, but a straight
# line through polynomial terms is a curve. From Andrew Ng's Machine Learning course,
# exercise 2. The file states no licence, so the first run downloads it.
#
# Open the report, then try --set model.l2=0.0001 (it overfits) and 100 (it underfits).

data:
  train: data/raw/microchips/ex2data2.txt
  url: https://raw.githubusercontent.com/dibgerge/ml-coursera-python-assignments/d901c1ca71766bda9d5994af4a27a44f82ae3ae5/Exercise2/Data/ex2data2.txt
  sha256: 5d1fb3eca1b6328375375f5da8980f3458f1c727da4c1ca6e9163fc23b6ddcbc
  columns: [Test1, Test2, Passed]      # the file has no header
  target: Passed

features:
  - poly: {columns: [Test1, Test2], degree: 6}   # 27 terms, from Test1 to Test2^6

model:
  scale: none
  l2: 1                                # keeps the curve smooth

report: true
