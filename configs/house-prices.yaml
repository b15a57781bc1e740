# yaml-language-server: $schema=schema.json
#
# Kaggle's House Prices, from Dean De Cock's sales in Ames, Iowa. Accept the rules on Kaggle, then:
#
#   python -m pipeline download configs/house-prices.yaml
#   python -m pipeline run configs/house-prices.yaml
#
# The metric makes this a regression. Under `rmsle` the model is fitted to log(1 + price), so a
# weight of 0.05 is about 5% on the price.

data:
  competition: house-prices-advanced-regression-techniques
  train: data/raw/house-prices/train.csv
  test: data/raw/house-prices/test.csv
  sample_submission: data/raw/house-prices/sample_submission.csv
  id: Id
  target: SalePrice

# The files write NA for two things. Among numbers, as in LotFrontage, it is a missing value.
# Among words, as in GarageType, it stays a category, and here it means "has none".
prepare:
  # De Cock advises leaving out the few houses of over 4,000 square feet. Only training drops
  # them: they are still validated and predicted, so the score stays honest.
  - filter: GrLivArea < 4000

  # A house with no basement or garage has none of its area. Neighbours have like frontages.
  - fill: {columns: [MasVnrArea, BsmtFinSF1, TotalBsmtSF, BsmtFullBath, GarageCars, GarageArea], with: 0}
  - fill: {column: LotFrontage, with: median, by: Neighborhood}

  # Grades have an order, so one weight can serve where five rare levels would each be guessed.
  - encode:
      columns: [ExterQual, BsmtQual, HeatingQC, KitchenQual, FireplaceQu, GarageQual]
      values: {NA: 0, Po: 1, Fa: 2, TA: 3, Gd: 4, Ex: 5}

  # Twice the area multiplies a price, whatever the start, so areas go in as logarithms too.
  - derive:
      LogLiving: log(GrLivArea)
      LogTotal: log(GrLivArea + TotalBsmtSF)
      LogLot: log(LotArea)
      Baths: FullBath + HalfBath / 2 + BsmtFullBath
      Porches: sqrt(sum(WoodDeckSF, OpenPorchSF, EnclosedPorch, `3SsnPorch`, ScreenPorch))
      Age: YrSold - YearBuilt
      SinceRemodel: YrSold - YearRemodAdd

features:
  # A spline bends, and stays level beyond the training range: no mansion is priced off the scale.
  - spline: {columns: [LogLiving, LogTotal, LogLot, BsmtFinSF1, GarageArea, Age], knots: 4}
  - spline: {columns: [OverallQual, OverallCond], knots: 4}
  - SinceRemodel
  - Baths
  - Porches
  - ScreenPorch
  - LotFrontage
  - GarageCars
  - Fireplaces
  - KitchenAbvGr
  - BedroomAbvGr
  - ExterQual
  - BsmtQual
  - HeatingQC
  - KitchenQual
  - FireplaceQu
  - GarageQual
  - cross: [Neighborhood, OverallQual] # quality is worth more in some places
  - onehot: MSSubClass                 # its numbers are codes
  - onehot: [MSZoning, Neighborhood, Condition1, BldgType, LotConfig, Exterior1st, Foundation]
  - onehot: [BsmtExposure, Heating, CentralAir, Functional, GarageType, SaleType, SaleCondition]

model: {l2: auto}                      # each term gets the penalty that its evidence supports
validation: {folds: 5, metric: rmsle}
