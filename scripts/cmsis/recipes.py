"""What the prototypes do not say: the sizes and ranges that make a function's arguments valid.

A recipe gives values by name to the parameters of a function and of its instance's init function. By default, a pointer
has `Case.n` random elements, and a float or fixed-point scalar is random. Each pattern has to match the whole of a name
after "arm_", with or without its type suffix, and the first match in a table counts.
"""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from inputs import Case, Values, matrix

T = TypeVar("T")


def each(names: str, value: T) -> dict[str, T]:
    return dict.fromkeys(names.split(), value)


def defaults(c: Case) -> Values:
    results = "result pResult realResult imagResult pIndex pSinVal pCosVal pId pIq pIa pIb pIalpha pIbeta"
    return each(results, 1) | each("blockSize numSamples nbQuaternions", c.n)


def pid(c: Case) -> Values:
    gains = {gain: c.real(0, 0.2) for gain in ("Kp", "Ki", "Kd")}
    return {"S": {**gains, "state": 3}, "resetStateFlag": 0}


def fir(c: Case) -> Values:
    return {"numTaps": c.taps, "pCoeffs": c.taps, "pState": c.taps + c.n - 1}


def decimator(c: Case) -> Values:
    outputs = c.n // 3
    block = each("blockSize pSrc", 3 * outputs)
    return {**fir(c), **block, "M": 3, "pDst": outputs, "pState": c.taps + 3 * outputs - 1}


def sparse_fir(c: Case) -> Values:
    return {**fir(c), "maxDelay": 21, "pTapDelay": sorted(c.random.sample(range(21), c.taps)), "pState": 21 + c.n}


def biquad(c: Case, coefficients: int = 5, states: int = 4, channels: int = 1) -> Values:
    stable = c.reals(coefficients * c.stages, -0.24, 0.24)
    block = each("pSrc pDst", channels * c.n)
    return {**block, "numStages": c.stages, "pCoeffs": stable, "pState": states * c.stages, "postShift": c.odd}


def convolution(c: Case, correlate: bool = False) -> Values:
    short = c.pick(7, 10, 13)
    a, b = (short, c.n) if c.odd else (c.n, short)
    return {
        **each("pSrcA srcALen", a),
        **each("pSrcB srcBLen", b),
        **each("pScratch pScratch1", c.n + 2 * short - 2),
        "pScratch2": short,
        "pDst": 2 * c.n - 1 if correlate else a + b - 1,
        "firstIndex": c.pick(1, 2, 3),
        "numPoints": c.n + 2,
    }


def product(c: Case, width: int = 1) -> Values:
    shapes = {"pSrcA": (c.rows, c.inner), "pSrcB": (c.inner, c.columns), "pDst": (c.rows, c.columns)}
    matrices = {name: matrix(rows, columns, width * rows * columns) for name, (rows, columns) in shapes.items()}
    return {**matrices, **each("pState pScratch", width * c.inner * c.columns)}


def transpose(c: Case, width: int = 1) -> Values:
    size = width * c.rows * c.columns
    return {"pSrc": matrix(c.rows, c.columns, size), "pDst": matrix(c.columns, c.rows, size)}


def quaternions(c: Case) -> Values:
    arrays = "pInputQuaternions inputQuaternions pInverseQuaternions pConjugateQuaternions pNormalizedQuaternions"
    return {
        **each(f"{arrays} pOutputQuaternions qa qb r", 4 * c.n),
        "pInputRotations": [element for _ in range(c.n) for element in c.rotation()],
        "pOutputRotations": 9 * c.n,
    }


def svm(c: Case) -> Values:
    return {
        **each("nbOfSupportVectors dualCoefficients", c.rows),
        "vectorDimension": c.n,
        "supportVectors": c.rows * c.n,
        "classes": [3, 7],
        "degree": 3,
        "gamma": c.real(0.02, 0.1),
        "intercept": c.real(-0.1, 0.1),
    }


def bayes(c: Case) -> Values:
    model: Values = {
        "vectorDimension": c.n,
        "numberOfClasses": c.rows,
        "theta": c.rows * c.n,
        "sigma": c.reals(c.rows * c.n, 0.1, 1),
        "classPriors": c.distribution(c.rows),
        "epsilon": 1e-6,
    }
    return {"S": model, **each("pOutputProbabilities pBufferB", c.rows)}


def spline(c: Case) -> Values:
    knots = c.taps
    return {
        **each("n y", knots),
        "type": c.odd,
        "x": [knot + c.real(0, 0.5) for knot in range(knots)],
        "coeffs": 3 * (knots - 1),
        "tempBuffer": 2 * knots - 1,
        # The function reads one more point than it uses.
        "xq": sorted(c.reals(c.n + 1, -0.5, knots)),
    }


def bilinear(c: Case, fixed: bool) -> Values:
    return {"S": matrix(c.rows, c.columns), "X": c.position(c.columns, fixed), "Y": c.position(c.rows, fixed)}


def sort(c: Case) -> Values:
    """The cases take the algorithms in turn. The first, bitonic sort, needs a power of two."""
    return {"alg": c.index, "dir": c.pick(0, 1), **each("blockSize pSrc pDst", c.n if c.index else 32)}


def fft(c: Case, lengths: tuple[int, ...]) -> Values:
    """Each length in both directions."""
    length = lengths[c.index // 2 % len(lengths)]
    return {
        **each("fftLen fftLenReal p pOut", length),
        **each("p1 pSrc pDst", 2 * length),
        **each("ifftFlag ifftFlagR", c.odd),
        "bitReverseFlag": 1,
    }


def mfcc(c: Case) -> Values:
    length, filters, width, outputs = c.cycle(32, 64), 6, 5, 5
    return {
        **each("fftLen pSrc", length),
        **each("nbDctOutputs pDst", outputs),
        "nbMelFilters": filters,
        "dctCoefs": c.reals(outputs * filters, -0.3, 0.3),
        "filterPos": [1 + 2 * index for index in range(filters)],
        "filterLengths": [width] * filters,
        "filterCoefs": c.reals(filters * width, 0.1, 1),
        "windowCoefs": c.reals(length, 0.1, 1),
        "pTmp": 2 * length,
    }


RECIPES: Mapping[str, Callable[[Case], Values]] = {
    # Basic and complex maths
    "scale|shift": lambda c: each("shift shiftBits", c.cycle(1, -1) * c.pick(1, 2, 3)),
    "clip": lambda c: {"low": c.real(-0.8, -0.1), "high": c.real(0.1, 0.8)},
    "cmplx_mag.*": lambda c: {"pSrc": 2 * c.n},
    "cmplx_.*": lambda c: each("pSrc pSrcA pSrcB pSrcCmplx pDst pCmplxDst", 2 * c.n),
    # Controllers and fast maths
    "pid(_reset)?": pid,
    "sin_cos_f32": lambda c: {"theta": c.real(-180, 180)},
    # Within a degree of -90, the function negates the least q31.
    "sin_cos_q31": lambda c: {"theta": c.real(-1, -0.51) if c.index % 4 == 0 else c.real(-0.49, 1)},
    "(sin|cos)_f32": lambda c: {"x": c.real(-7, 7)},
    "sin|cos": lambda c: {"x": c.real(0, 1)},
    "sqrt": lambda c: {"in": c.real(-0.2, 1), "pOut": 1},
    "divide": lambda c: each("quotient shift", 1),
    "vlog": lambda c: {"pSrc": c.reals(c.n, 0.001, 1)},
    # Distances and statistics
    "jensenshannon_distance": lambda c: {"pA": c.distribution(c.n), "pB": c.distribution(c.n)},
    "entropy|kullback_leibler": lambda c: {"pSrcA": c.distribution(c.n), "pSrcB": c.distribution(c.n)},
    "minkowski_distance": lambda c: {"order": c.cycle(3, 4)},
    "dtw_.*": lambda c: {
        **each("pDistance pDTW", matrix(c.rows, c.columns, c.reals(c.rows * c.columns, 0, 1))),
        "pWindow": matrix(c.rows, c.columns, [int(abs(i - j) < 4) for i in range(c.rows) for j in range(c.columns)]),
        "pPath": 2 * (c.rows + c.columns),
        **each("distance pathLength", 1),
    },
    # Filters
    "fir(_fast)?": fir,
    "fir_decimate.*": decimator,
    "fir_interpolate": lambda c: {**fir(c), **each("numTaps pCoeffs", 3 * c.taps), "L": 3, "pDst": 3 * c.n},
    "fir_sparse": sparse_fir,
    "fir_lattice": lambda c: each("numStages pCoeffs pState", c.taps),
    "iir_lattice": lambda c: {**each("numStages pkCoeffs", c.taps), "pvCoeffs": c.taps + 1, "pState": c.taps + c.n},
    "lms(_norm)?": lambda c: {**fir(c), "mu": c.real(0.01, 0.1), "postShift": c.odd},
    "biquad_.*df1.*_q15": partial(biquad, coefficients=6),
    "biquad_.*df1.*": biquad,
    "biquad_cascade_df2T": partial(biquad, states=2),
    "biquad_cascade_stereo_df2T": partial(biquad, channels=2),
    "conv.*": convolution,
    "correlate.*": partial(convolution, correlate=True),
    "levinson_durbin": lambda c: {"phi": c.autocorrelation(c.taps + 1), **each("a nbCoefs", c.taps), "err": 1},
    # Interpolation
    "linear_interp_f32": lambda c: {
        "S": {**each("nValues pYData", c.n), "x1": 1.0, "xSpacing": 0.5},
        "x": 1 + c.position(c.n, fixed=False) / 2,
    },
    "linear_interp": lambda c: {"nValues": c.n, "x": c.position(c.n, fixed=True)},
    "bilinear_interp_f32": partial(bilinear, fixed=False),
    "bilinear_interp": partial(bilinear, fixed=True),
    "spline": spline,
    # Matrices
    "mat_(add|sub|scale)": lambda c: {**each("pSrc pSrcA pSrcB pDst", matrix(c.rows, c.columns)), "shift": c.odd},
    "mat_mult.*": product,
    "mat_cmplx_mult": partial(product, width=2),
    "mat_trans": transpose,
    "mat_cmplx_trans": partial(transpose, width=2),
    "mat_vec_mult": lambda c: {"pSrcMat": matrix(c.rows, c.columns), "pVec": c.columns, "pDst": c.rows},
    "mat_inverse": lambda c: {"src": c.square("pivoted"), "dst": matrix(c.rows, c.rows)},
    "mat_(cholesky|ldlt)": lambda c: {
        "src": c.square("symmetric"),
        **each("dst l d", matrix(c.rows, c.rows)),
        "pp": c.rows,
    },
    "mat_solve_.*": lambda c: {
        "lt": c.square("lower"),
        "ut": c.square("upper"),
        **each("a dst", matrix(c.rows, c.columns)),
    },
    "mat_qr": lambda c: {
        **each("pSrc pOutR pOutQ", matrix(c.rows, c.rows)),
        **each("pOutTau pTmpA pTmpB", c.rows),
        "threshold": 1e-12,
    },
    "householder": lambda c: {"threshold": 1e-12},
    # Quaternions and classifiers
    "quaternion_product_single": lambda c: each("qa qb r", 4),
    ".*quaternion.*": quaternions,
    "svm_.*": svm,
    "gaussian_naive_bayes_predict": bayes,
    # Support
    "sort": sort,
    "merge_sort": lambda c: {"dir": c.odd},
    "weighted_average": lambda c: {"weights": c.distribution(c.n)},
    "barycenter": lambda c: {"in": c.rows * c.n, "weights": c.distribution(c.rows), "nbVectors": c.rows, "vecDim": c.n},
    # Transforms
    "cfft": partial(fft, lengths=(16, 32, 64)),
    "cfft_radix2": partial(fft, lengths=(32,)),
    "cfft_radix4": partial(fft, lengths=(64,)),
    "rfft.*": partial(fft, lengths=(32, 64, 128)),
    "mfcc": mfcc,
    ".*": lambda c: {},
}

# The largest magnitude of a random sample. It is lower where the library would overflow a signed accumulator.
PEAKS: Mapping[str, float] = {
    "(float|f64)_to_.*": 1.25,
    "vexp": 8,
    "fir_lattice_q31": 0.125,
    "(pid|lms.*)_q31": 0.25,
    "(conv|correlate|fir|iir|mat_.*mult).*(_q31|_fast.*)|fir_sparse_q15": 0.35,
    ".*": 1,
}

# How many cases there are: more where one call is little work, or takes one of several paths.
CASES: Mapping[str, int] = {
    "sin|cos|sin_cos|sqrt|divide|atan2|(inv_)?(park|clarke)|(bi)?linear_interp": 12,
    "sort|cfft|rfft.*|svm_.*": 6,
    ".*": 2,
}

# How many calls a case makes: more than one where an instance carries state from each to the next.
CALLS: Mapping[str, int] = {"pid": 4, "(fir|iir|lms|biquad).*": 2, ".*": 1}


def look_up(table: Mapping[str, T], name: str) -> T:
    return next(value for key, value in table.items() if re.fullmatch(rf"arm_(?:{key})(_f32|_q\d+)?", name))
