# yaml-language-server: $schema=schema.json
#
# Kaggle's Spaceship Titanic. Accept the competition's rules on Kaggle, then:
#
#   python -m pipeline download configs/spaceship-titanic.yaml
#   python -m pipeline run configs/spaceship-titanic.yaml

data:
  competition: spaceship-titanic
  train: data/raw/spaceship-titanic/train.csv
  test: data/raw/spaceship-titanic/test.csv
  sample_submission: data/raw/spaceship-titanic/sample_submission.csv
  id: PassengerId
  target: Transported

prepare:
  # Most passengers spent nothing, so a missing bill is most likely 0.
  - fill: {columns: [RoomService, FoodCourt, ShoppingMall, Spa, VRDeck], with: 0}
  - derive:
      # A cabin such as B/12/S is deck, number and side.
      Deck: split(Cabin, '/', 0)
      Number: number(split(Cabin, '/', 1))
      Side: split(Cabin, '/', 2)
      # Bills span four orders of magnitude. Roots and logs let a weight bend with them.
      Luxury: sqrt(RoomService + Spa + VRDeck)
      Basics: sqrt(FoodCourt + ShoppingMall)
      Spent: log1p(sum(RoomService, FoodCourt, ShoppingMall, Spa, VRDeck))
      RootRoom: sqrt(RoomService)
      RootFood: sqrt(FoodCourt)
      RootMall: sqrt(ShoppingMall)
      RootSpa: sqrt(Spa)
      RootVR: sqrt(VRDeck)
      # Nobody in cryosleep spends, which tells most of the missing values.
      Asleep: coalesce(CryoSleep, Spent == 0)
  - bin: {name: Region, column: Number, edges: [300, 600, 900, 1200, 1500]}

features:
  - RoomService
  - FoodCourt
  - ShoppingMall
  - Spa
  - VRDeck
  - RootRoom
  - RootFood
  - RootMall
  - RootSpa
  - RootVR
  - Luxury
  - Basics
  - Spent
  - Asleep
  - HomePlanet
  - Destination
  - Deck
  - Side
  - spline: {column: Age, knots: 5}    # children fared far better
  - cross: [{onehot: Asleep}, {spline: Age}]   # a curve in a cross is a curve for each level
  - cross: [Deck, {spline: {column: Spent, knots: 4}}]
  - cross: [HomePlanet, Spent]         # a number in a cross gets a slope for each level
  - cross: [HomePlanet, Destination]   # two categories get a weight for each pair
  - cross: [HomePlanet, {onehot: Asleep}]
  - cross: [Deck, {onehot: Asleep}]
  # Where in the ship they were:
  - cross: [Deck, Side]
  - cross: [Deck, Side, Region]
  - cross: [Side, {spline: {column: Number, knots: 10}}]

model: {l2: 3}
validation: {folds: 5, metric: accuracy}
