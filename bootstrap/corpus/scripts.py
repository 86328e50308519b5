"""Scripts that put no spaces between words."""

import re

# Thai, Lao, Tibetan and Burmese; Khmer; kana; Han.
UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
