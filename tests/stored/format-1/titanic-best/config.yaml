# Every step and term, for a stored run.
data:
  competition: titanic
  train: data/raw/titanic/train.csv
  test: data/raw/titanic/test.csv
  id: PassengerId
  target: Survived
prepare:
  - encode: {column: Sex, values: {male: 0, female: 1}}
  - extract: {name: Title, column: Name, pattern: ', ([^.]+)\.'}
  - fill: {column: Age, with: median, by: [Title, Pclass]}
  - derive: {Alone: SibSp + Parch == 0, Deck: "slice(Cabin, 0, 1)"}
  - bin: {name: Band, column: Fare, quantiles: 3}
  - group: {name: DeckFare, by: Deck, column: Fare, stat: mean, scope: all}
  - target_rate: {name: Rate, by: [Deck, Sex], smoothing: 2, count: Others}
features:
  - Alone
  - Band
  - DeckFare
  - Rate
  - onehot: {column: Title, min_count: 10}
  - missing: Cabin
  - cross: [Sex, {onehot: Pclass}]
  - spline: {column: Age, knots: 3}
  - poly: {columns: [SibSp, Parch], degree: 2}
validation: {folds: 3, repeats: 1}
submission: {output: probability}
examples: {Name: "Doe, Mr. J", Sex: male, Age: 30, Pclass: 1, SibSp: 0, Parch: 0, Fare: 9, Cabin: C1}
