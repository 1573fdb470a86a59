"""A symbol of each kind that brood makes readable."""

import sys
from pathlib import Path

SYMBOLS = [
    "parse.part.0.isra.1.cold@@V_2",
    "_ZZN4shop3runB5cxx11EiENKUliE_clEi",
    "_ZN3mapI200" + "a" * 200 + "E4findEv",
    "_ZN36_$LT$T$u20$as$u20$core..any..Any$GT$7type_id17h0123456789abcdefE",
    "_RNvCs1234_4shop5total",
    "__pyx_fuse_0__pyx_pf_4shop_4cart_total",
    "__pyx_gb_4shop_2generator__pyx_pw_4shop_1prices",
    "CPyDef_shop_____mypyc_lambda__3_a___3_b_Cart_obj_____call__",
    "CPyDunder___len__shop___Cart___total__Base_glue",
    "_ZN7cpython4shop12_3clocals_3e9caf_c3_a9B2v3B2c8Ex",
]

for number, symbol in enumerate(SYMBOLS):
    Path(sys.argv[1], str(number)).write_text(symbol)
