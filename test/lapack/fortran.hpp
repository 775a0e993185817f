// The Fortran symbols that the tests call.
#pragma once

#include <complex>
#include <vector>

using Numbers = std::vector<double>;
using Complex = std::complex<double>;

extern "C" {
using Int = const int&;
using Real = const double&;
void dgemv_(const char*, Int, Int, Real, const double*, Int, const double*, Int, Real, double*, Int);
void dsymv_(const char*, Int, Real, const double*, Int, const double*, Int, Real, double*, Int);
void dtrmv_(const char*, const char*, const char*, Int, const double*, Int, double*, Int);
void dtrsv_(const char*, const char*, const char*, Int, const double*, Int, double*, Int);
void dger_(Int, Int, Real, const double*, Int, const double*, Int, double*, Int);
void dsyr_(const char*, Int, Real, const double*, Int, double*, Int);
void dsyr2_(const char*, Int, Real, const double*, Int, const double*, Int, double*, Int);
void dgemm_(const char*, const char*, Int, Int, Int, Real, const double*, Int, const double*, Int, Real, double*, Int);
void dsymm_(const char*, const char*, Int, Int, Real, const double*, Int, const double*, Int, Real, double*, Int);
void dsyrk_(const char*, const char*, Int, Int, Real, const double*, Int, Real, double*, Int);
void dsyr2k_(const char*, const char*, Int, Int, Real, const double*, Int, const double*, Int, Real, double*, Int);
void dtrsm_(const char*, const char*, const char*, const char*, Int, Int, Real, const double*, Int, double*, Int);
void ztrsv_(const char*, const char*, const char*, Int, const Complex*, Int, Complex*, Int);
void dpotrf_(const char*, Int, double*, Int, int&);
void dpotrs_(const char*, Int, Int, const double*, Int, double*, Int, int&);
void dposv_(const char*, Int, Int, double*, Int, double*, Int, int&);
void dtrtri_(const char*, const char*, Int, double*, Int, int&);
void zlauum_(const char*, Int, Complex*, Int, int&);
void dgetrf_(Int, Int, double*, Int, int*, int&);
void dgetrs_(const char*, Int, Int, const double*, Int, const int*, double*, Int, int&);
void dgeqrf_(Int, Int, double*, Int, double*, double*, Int, int&);
void dpstrf_(const char*, Int, double*, Int, int*, int&, Real, double*, int&);
void dgeqp3_(Int, Int, double*, Int, int*, double*, double*, Int, int&);
void dsytrd_(const char*, Int, double*, Int, double*, double*, double*, double*, Int, int&);
void zgeqrf_(Int, Int, Complex*, Int, Complex*, Complex*, Int, int&);
}
