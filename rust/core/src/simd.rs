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
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!($crate::simd::level(), $simd => $body)
    };
}
pub(crate) use vectorized;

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
