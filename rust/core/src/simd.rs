//! The one place that picks the SIMD level, at run time.

use std::sync::LazyLock;

use fearless_simd::Level;

static BEST: LazyLock<Level> = LazyLock::new(Level::new);

#[cfg(test)]
thread_local!(static FORCED: std::cell::Cell<Option<Level>> = const { std::cell::Cell::new(None) });

#[inline(always)]
pub fn level() -> Level {
    #[cfg(test)]
    if let Some(level) = FORCED.get() {
        return level;
    }
    *BEST
}

/// Compiles the body once per instruction set and runs the best that this CPU has.
/// What the body calls gets those instructions (popcount among them) only if it is inlined.
#[cfg(target_arch = "x86_64")]
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        match $crate::simd::level() {
            fearless_simd::Level::Avx512(token) => $crate::simd::run_as!(avx512, Avx512, token, $simd => $body),
            fearless_simd::Level::Avx2(token) => $crate::simd::run_as!(avx2, Avx2, token, $simd => $body),
            fearless_simd::Level::Sse4_2(token) => $crate::simd::run_as!(sse4_2, Sse4_2, token, $simd => $body),
            fearless_simd::Level::Sse2(token) => $crate::simd::run_as!(sse2, Sse2, token, $simd => $body),
            _ => unreachable!("every x86-64 CPU has SSE2"),
        }
    };
}

/// Other CPUs have one instruction set, so the body is simply inlined.
#[cfg(not(target_arch = "x86_64"))]
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!($crate::simd::level(), $simd => $body)
    };
}
pub(crate) use vectorized;

/// Runs the body in a function that is defined at the call site, so that a profile names it after its caller, as in
/// `Banded::align::avx2`. With `fearless_simd::dispatch!`, all kernels would show as `vectorize_avx2`.
#[cfg(target_arch = "x86_64")]
macro_rules! run_as {
    ($name:ident, $level:ident, $token:ident, $simd:pat => $body:expr) => {{
        fearless_simd::kernel!(
            #[inline(always)]
            fn $name(token: $level, run: impl FnOnce()) {
                run()
            }
        );
        let $simd = $token;
        // Such a function cannot be generic over what it returns.
        let mut result = None;
        $name(
            $token,
            #[inline(always)]
            || {
                result = Some($crate::simd::call(
                    #[inline(always)]
                    || $body,
                ))
            },
        );
        result.expect("the kernel has run")
    }};
}
#[cfg(target_arch = "x86_64")]
pub(crate) use run_as;

/// Gives `return` and `?` in a kernel's body a closure of their own to leave.
#[inline(always)]
pub fn call<R>(body: impl FnOnce() -> R) -> R {
    body()
}

/// Lets a named closure be `#[inline(always)]`, which Rust allows only on an argument.
#[inline(always)]
pub fn inlined<F>(closure: F) -> F {
    closure
}

/// The name of the instruction set in use, such as `AVX2`.
pub fn name() -> &'static str {
    match level() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => "AVX-512",
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(_) => "AVX2",
        #[cfg(target_arch = "x86_64")]
        Level::Sse4_2(_) => "SSE4.2",
        #[cfg(target_arch = "x86_64")]
        Level::Sse2(_) => "SSE2",
        #[cfg(target_arch = "aarch64")]
        Level::Neon(_) => "NEON",
        _ => "scalar",
    }
}

/// Starts to load `items[index]` into the cache. An index out of range is harmless.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
pub fn prefetch<T>(items: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that never faults, whatever the address, and x86-64 always has SSE.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(index).cast());
    }
}

/// Runs a test once for each level that this CPU has.
#[cfg(test)]
pub fn at_every_level(test: impl Fn()) {
    let mut levels = vec![Level::baseline(), *BEST];
    #[cfg(target_arch = "x86_64")]
    levels.extend([BEST.as_sse4_2().map(Level::Sse4_2), BEST.as_avx2().map(Level::Avx2)].iter().flatten());
    levels.sort_by_key(|level| format!("{level:?}"));
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    for level in levels {
        FORCED.set(Some(level));
        test();
    }
    FORCED.set(None);
}
