//! Numbers. Angles are in radians.

functions! {
    /// The absolute value.
    abs(number);
    /// The inverse cosine.
    acos(number);
    /// The inverse hyperbolic cosine.
    acosh(number);
    /// The inverse sine.
    asin(number);
    /// The inverse hyperbolic sine.
    asinh(number);
    /// The inverse tangent.
    atan(number);
    /// The angle of the point `(x, y)`.
    atan2(y, x);
    /// The inverse hyperbolic tangent.
    atanh(number);
    /// Its binary digits, as text.
    bin(integer);
    /// How many bits are set.
    bit_count(integer);
    /// One bit, counting from 0 at the least significant.
    bit_get(integer, position: value);
    /// Rounds to `scale` decimals, with halves going to the even digit.
    bround(number, scale: value);
    /// The cube root.
    cbrt(number);
    /// Rounds up to a whole number.
    ceil(number);
    /// Rewrites a number's text in another base.
    conv(digits, from_base: value, to_base: value);
    /// The cosine.
    cos(angle);
    /// The hyperbolic cosine.
    cosh(number);
    /// The cotangent.
    cot(angle);
    /// The cosecant.
    csc(angle);
    /// Radians as degrees.
    degrees(angle);
    /// The whole part of a quotient.
    div(dividend, divisor: value);
    /// Euler's number.
    e();
    /// `e` to this power.
    exp(number);
    /// `exp(number) - 1`, accurate near zero.
    expm1(number);
    /// The factorial of 0 to 20, and otherwise null.
    factorial(integer);
    /// Rounds down to a whole number.
    floor(number);
    /// A number, string or binary in hexadecimal.
    hex(value);
    /// The length of the vector `(x, y)`.
    hypot(x, y);
    /// The natural logarithm.
    ln(number);
    /// The logarithm in a given base.
    log(base: value, number);
    /// The logarithm in base 10.
    log10(number);
    /// `ln(1 + number)`, accurate near zero.
    log1p(number);
    /// The logarithm in base 2.
    log2(number);
    /// π.
    pi();
    /// The remainder, never negative for a positive divisor.
    pmod(dividend, divisor: value);
    /// A power.
    pow(base, exponent: value);
    /// Degrees as radians.
    radians(degrees);
    /// A uniform random number from 0 up to 1.
    rand(seed: value);
    /// A standard normal random number.
    randn(seed: value);
    /// The nearest whole number as a double, with halves going to the even one.
    rint(number);
    /// Rounds to `scale` decimals, with halves going away from zero.
    round(number, scale: value);
    /// The secant.
    sec(angle);
    /// Shifts the bits left.
    shiftleft(integer, bits: value);
    /// Shifts the bits right, keeping the sign.
    shiftright(integer, bits: value);
    /// Shifts the bits right, filling with zeros.
    shiftrightunsigned(integer, bits: value);
    /// -1, 0 or 1, by its sign.
    signum(number);
    /// The sine.
    sin(angle);
    /// The hyperbolic sine.
    sinh(number);
    /// The square root.
    sqrt(number);
    /// The tangent.
    tan(angle);
    /// The hyperbolic tangent.
    tanh(number);
    /// The sum, or null on overflow.
    try_add(left, right: value);
    /// The quotient, or null for a zero divisor.
    try_divide(dividend, divisor: value);
    /// The remainder, or null for a zero divisor.
    try_mod(dividend, divisor: value);
    /// The product, or null on overflow.
    try_multiply(left, right: value);
    /// The difference, or null on overflow.
    try_subtract(left, right: value);
    /// The bytes that hexadecimal text stands for.
    unhex(digits);
    /// A uniform random number between two bounds.
    uniform(low: value, high: value, seed: value);
    /// Which of equal buckets it falls in, counting from 1.
    width_bucket(number, low: value, high: value, buckets: value);
}
