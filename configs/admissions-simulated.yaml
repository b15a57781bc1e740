# yaml-language-server: $schema=schema.json
#
# The experiment of admissions.yaml on 100 SIMULATED students, so that it runs with no network.
# They were drawn from the real data's best model: see data/raw/admissions-simulated/README.md.

data:
  train: data/raw/admissions-simulated/students.csv
  target: Admitted

features: [Exam1, Exam2]

model:
  bias: true
  scale: max_abs                       # divide each exam by its highest score
  l2: 0
  solver: gradient_descent
  steps: 400
  learning_rate: 1.0                   # 0.01 on the summed loss of 100 rows is 1.0 on its mean
  init: normal
  seed: 199

validation: {folds: 5, repeats: 1}

examples:                              # rows to score and print
  - {Exam1: 90, Exam2: 90}
  - {Exam1: 50, Exam2: 60}
  - {Exam1: 50, Exam2: 50}

report: true
