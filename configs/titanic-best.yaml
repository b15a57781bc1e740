# yaml-language-server: $schema=schema.json
#
# The woman-child group, an idea of Chris Deotte's. Men mostly died whatever their party,
# but the women and boys of one party mostly shared one fate.
#
# Its validation score has a standard error of 0.010, so a gain smaller than that is
# no reason to change it. Expect Kaggle's leaderboard to be several points lower.

data:
  competition: titanic
  train: data/raw/titanic/train.csv
  test: data/raw/titanic/test.csv
  sample_submission: data/raw/titanic/gender_submission.csv
  id: PassengerId
  target: Survived

prepare:
  # "Braund, Mr. Owen Harris" has the title Mr. Boys have the title Master.
  - extract: {name: Title, column: Name, pattern: ', ([^.]+)\.'}
  - derive:
      Role: "'woman' if Sex == 'female' else 'boy' if Title == 'Master' else 'man'"
      # Relatives share a surname, class, fare and port, and their tickets differ at most in
      # the last digit. A man gets no key, and so is in no party.
      Family: >-
        null if Role == 'man' else
        concat(split(Name, ',', 0), '|', Pclass, '|', coalesce(Fare, -1), '|',
        coalesce(Embarked, '?'), '|', slice(Ticket, 0, -1))

  # `scope: all` counts test passengers too. It never reads a label.
  - group: {name: FamilySize, by: Family, stat: count, scope: all}

  # A nanny or a married sister is alone by that key. She joins the family on her ticket, if any.
  - group: {name: Host, by: Ticket, column: Family, stat: mode, where: FamilySize > 1, scope: all}
  - derive:
      Party: Family if FamilySize > 1 or Role == 'man' else coalesce(Host, Family)
  - group: {name: PartySize, by: Party, stat: count, scope: all}

  # How the party's other labelled members fared. A passenger's own label never counts.
  - target_rate: {name: Rate, by: Party, count: Labelled}

  # A party with nobody labelled is presumed lost in third class, and saved otherwise.
  - derive:
      AllDied: PartySize > 1 and (Rate == 0 if Labelled > 0 else Pclass == 3)
      AllLived: PartySize > 1 and (Rate == 1 if Labelled > 0 else Pclass < 3)

features:
  - AllDied
  - AllLived
  - cross: [Role, {onehot: Pclass}]    # nine cells, from first-class women to third-class men

model: {l2: 1}

# The same folds as titanic.yaml, so `compare` can pair their runs.
validation: {folds: 10, repeats: 3, metric: accuracy}
