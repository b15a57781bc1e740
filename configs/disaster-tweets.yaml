# yaml-language-server: $schema=schema.json
#
# Kaggle's Disaster Tweets, labelled by Figure Eight. Accept the rules on Kaggle, then:
#
#   python -m pipeline download configs/disaster-tweets.yaml
#   python -m pipeline run configs/disaster-tweets.yaml
#   python -m pipeline explain latest 2        # the words that decided one tweet

data:
  competition: nlp-getting-started
  train: data/raw/disaster-tweets/train.csv
  test: data/raw/disaster-tweets/test.csv
  sample_submission: data/raw/disaster-tweets/sample_submission.csv
  id: id
  target: target

features:
  # One weight for each word and pair of words, the rare ones counting more (TF-IDF). Runs of up
  # to five characters catch what words miss: #wildfire, wildfires and wildfiiire share most.
  # Each fold learns its own vocabulary.
  - words: {column: text, ngrams: 2, characters: 5}
  - keyword                            # the search term that found the tweet

model: {l2: 1}                         # with far more weights than rows, the penalty is what makes it work

# F1 depends on where the line between the labels is drawn, so the run learns that threshold
# from the training rows, in each fold too, and prints it.
validation: {folds: 5, metric: f1}
