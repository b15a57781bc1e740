from pipeline.model.solvers.matrix import Matrix as Matrix
from pipeline.model.solvers.matrix import Sparse as Sparse
