# yaml-language-server: $schema=schema.json
#
# The classic first model for Kaggle's Titanic: three features and plain gradient descent.
# The write-up that it follows scored 77% on Kaggle.
#
#   python -m pipeline run configs/titanic.yaml
#
# Edit, run again, and the run tells you whether the edit helped. Make `solver: auto` your
# first edit; then try Fare, or `onehot: Pclass`. titanic-best.yaml shows where that can lead.

data:
  competition: titanic                 # for `download` and `submit`
  train: data/raw/titanic/train.csv    # 891 passengers whose fate is known
  test: data/raw/titanic/test.csv      # 418 to predict
  sample_submission: data/raw/titanic/gender_submission.csv
  id: PassengerId
  target: Survived

prepare:                               # steps, in order
  - encode: {column: Sex, values: {male: 0, female: 1}}
  - fill: {column: Age, with: 0}       # 177 ages are missing; `median` is a better guess

features: [Pclass, Sex, Age]           # each gets one weight

model:
  bias: true                           # a weight on a column of ones
  scale: none                          # use the numbers as they are
  l2: 0                                # no penalty on large weights
  solver: gradient_descent             # `auto` goes straight to the best weights
  steps: 4000
  learning_rate: 0.005                 # each step is this times the gradient
  init: uniform                        # start from random weights between 0 and 1
  seed: 0

# Train on nine tenths and score the last, for every tenth, three times over.
# Expect Kaggle's leaderboard to be several points lower.
validation: {folds: 10, repeats: 3, metric: accuracy}

submission: {path: submissions/submission.csv}
report: true                           # pictures, in the run's folder
