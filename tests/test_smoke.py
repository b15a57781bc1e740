import pipeline


def test_the_package_offers_its_estimator():
    assert pipeline.LogisticRegression().fit([[0], [1]], [0, 1]).predict([[1]]) == 1
