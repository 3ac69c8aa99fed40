"""The kinds of design that a file can name: each one's settings, and the games they make."""

from games.design import Design
from games.kinds.beauty import BeautyDesign
from games.kinds.crowd import EntryDesign, PotDesign
from games.kinds.matrix import MatrixDesign, TravellersDesign
from games.kinds.order_statistic import OrderStatisticDesign
from games.kinds.trust import TrustDesign

KINDS: dict[str, type[Design]] = {
    "matrix": MatrixDesign,
    "order_statistic": OrderStatisticDesign,
    "beauty_contest": BeautyDesign,
    "trust": TrustDesign,
    "entry": EntryDesign,
    "pot": PotDesign,
    "travellers_dilemma": TravellersDesign,
}
