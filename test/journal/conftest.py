from test.space.conftest import cart as cart
from test.space.conftest import make_body as make_body
from test.space.conftest import model as model
