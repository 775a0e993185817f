/* FLAME/C's calls that create, free, query and print objects. Part of FLAG.h. */
#pragma once

/* ---- Constants, which are scalars that take the element type of the call ---- */

FLAG_API extern FLAG_Obj FLAG_THREE, FLAG_TWO, FLAG_ONE, FLAG_ONE_HALF, FLAG_ZERO, FLAG_MINUS_ONE_HALF, FLAG_MINUS_ONE,
    FLAG_MINUS_TWO, FLAG_MINUS_THREE;
/* The values of these depend on the precision of the call. As in libflame, a name with _SQUARE is a square root. */
FLAG_API extern FLAG_Obj FLAG_EPSILON, FLAG_SAFE_MIN, FLAG_SAFE_MIN_SQUARE, FLAG_SAFE_INV_MIN, FLAG_SAFE_INV_MIN_SQUARE,
    FLAG_UNDERFLOW_THRES, FLAG_OVERFLOW_THRES, FLAG_UNDERFLOW_SQUARE_THRES, FLAG_OVERFLOW_SQUARE_THRES;

/* ---- Creating and freeing. A call that allocates fails with FLAG_ERROR_MEMORY if the device is full. ---- */

/* Creates an m x n matrix on the default device. Its elements are undefined. */
FLAG_API FLAG_Error FLAG_Obj_create(FLAG_Datatype datatype, FLAG_Dim m, FLAG_Dim n, FLAG_Obj* obj);
/* Creates a matrix with the type, device and shape of op(old). Its elements are undefined. */
FLAG_API FLAG_Error FLAG_Obj_create_conf_to(FLAG_Trans trans, FLAG_Obj old, FLAG_Obj* obj);
/* Creates a copy of op(old) on the same device. */
FLAG_API FLAG_Error FLAG_Obj_create_copy_of(FLAG_Trans trans, FLAG_In old, FLAG_Obj* obj);
/* Creates a real constant, which serves as FLAG_ONE does. */
FLAG_API FLAG_Error FLAG_Obj_create_constant(double real, FLAG_Obj* obj);
/* Creates a complex constant. */
FLAG_API FLAG_Error FLAG_Obj_create_complex_constant(double real, double imag, FLAG_Obj* obj);
/* Frees an object, but not a buffer that was attached to it. It fails for a view or a built-in constant. */
FLAG_API FLAG_Error FLAG_Obj_free(FLAG_Obj* obj);
/* Creates an m x n object that has no memory yet. */
FLAG_API FLAG_Error FLAG_Obj_create_without_buffer(FLAG_Datatype datatype, FLAG_Dim m, FLAG_Dim n, FLAG_Obj* obj);
/* Gives such an object the caller's host array, with these row and column strides, of which one must be 1. The object
 * moves to `cpu` unless its back end runs on the host. */
FLAG_API FLAG_Error FLAG_Obj_attach_buffer(void* buffer, FLAG_Dim rs, FLAG_Dim cs, FLAG_Obj* obj);
/* Gives such an object new memory on its device, with exactly these strides. Two zeros ask for columns with no gaps. */
FLAG_API FLAG_Error FLAG_Obj_create_buffer(FLAG_Dim rs, FLAG_Dim cs, FLAG_Obj* obj);
/* Frees or detaches an object's memory, and keeps the object. */
FLAG_API FLAG_Error FLAG_Obj_free_buffer(FLAG_Obj* obj);
/* The same as FLAG_Obj_free. */
FLAG_API FLAG_Error FLAG_Obj_free_without_buffer(FLAG_Obj* obj);

/* ---- Queries. They return the answer, and fail for an object that was freed or never created. ---- */

/* The element type. */
FLAG_API FLAG_Datatype FLAG_Obj_datatype(FLAG_Obj obj);
/* The real type of the same precision. */
FLAG_API FLAG_Datatype FLAG_Obj_datatype_proj_to_real(FLAG_Obj obj);
/* The complex type of the same precision. */
FLAG_API FLAG_Datatype FLAG_Obj_datatype_proj_to_complex(FLAG_Obj obj);
/* FLAG_SCALAR, since the elements are numbers and not blocks. */
FLAG_API FLAG_Elemtype FLAG_Obj_elemtype(FLAG_Obj obj);
/* The bytes in an element of this type. */
FLAG_API FLAG_Dim FLAG_Obj_datatype_size(FLAG_Datatype datatype);
/* The bytes in one of the object's elements. */
FLAG_API FLAG_Dim FLAG_Obj_elem_size(FLAG_Obj obj);
/* The number of rows. */
FLAG_API FLAG_Dim FLAG_Obj_length(FLAG_Obj obj);
/* The number of columns. */
FLAG_API FLAG_Dim FLAG_Obj_width(FLAG_Obj obj);
/* The smaller of the two dimensions. */
FLAG_API FLAG_Dim FLAG_Obj_min_dim(FLAG_Obj obj);
/* The larger of the two dimensions. */
FLAG_API FLAG_Dim FLAG_Obj_max_dim(FLAG_Obj obj);
/* The number of elements of a row or column vector. */
FLAG_API FLAG_Dim FLAG_Obj_vector_dim(FLAG_Obj obj);
/* The distance between a vector's elements, in elements. */
FLAG_API FLAG_Dim FLAG_Obj_vector_inc(FLAG_Obj obj);
/* The distance from one row to the next, in elements. */
FLAG_API FLAG_Dim FLAG_Obj_row_stride(FLAG_Obj obj);
/* The distance from one column to the next, in elements. */
FLAG_API FLAG_Dim FLAG_Obj_col_stride(FLAG_Obj obj);
/* The row of the base, the object that the view was cut from, at which the view starts. */
FLAG_API FLAG_Dim FLAG_Obj_row_offset(FLAG_Obj obj);
/* The column of the base at which the view starts. */
FLAG_API FLAG_Dim FLAG_Obj_col_offset(FLAG_Obj obj);
/* The number of rows of the base. */
FLAG_API FLAG_Dim FLAG_Obj_base_length(FLAG_Obj obj);
/* The number of columns of the base. */
FLAG_API FLAG_Dim FLAG_Obj_base_width(FLAG_Obj obj);
/* The address of the view's first element, in the device's memory. */
FLAG_API void* FLAG_Obj_buffer_at_view(FLAG_Obj obj);
/* The address of the base's first element, in the device's memory. */
FLAG_API void* FLAG_Obj_base_buffer(FLAG_Obj obj);
/* Whether the object has no memory. This is also true, and no error, for one that was freed or never created. */
FLAG_API FLAG_Bool FLAG_Obj_buffer_is_null(FLAG_Obj obj);
/* Whether the elements are ints. */
FLAG_API FLAG_Bool FLAG_Obj_is_int(FLAG_Obj obj);
/* Whether the elements are real or complex numbers in single or double precision. */
FLAG_API FLAG_Bool FLAG_Obj_is_floating_point(FLAG_Obj obj);
/* Whether the object is a constant. As in libflame, the next four are all true for one. */
FLAG_API FLAG_Bool FLAG_Obj_is_constant(FLAG_Obj obj);
/* Whether the type is FLAG_FLOAT or FLAG_DOUBLE. */
FLAG_API FLAG_Bool FLAG_Obj_is_real(FLAG_Obj obj);
/* Whether the type is FLAG_COMPLEX or FLAG_DOUBLE_COMPLEX. */
FLAG_API FLAG_Bool FLAG_Obj_is_complex(FLAG_Obj obj);
/* Whether the type is FLAG_FLOAT or FLAG_COMPLEX. */
FLAG_API FLAG_Bool FLAG_Obj_is_single_precision(FLAG_Obj obj);
/* Whether the type is FLAG_DOUBLE or FLAG_DOUBLE_COMPLEX. */
FLAG_API FLAG_Bool FLAG_Obj_is_double_precision(FLAG_Obj obj);
/* Whether the object is 1 x 1. */
FLAG_API FLAG_Bool FLAG_Obj_is_scalar(FLAG_Obj obj);
/* Whether the object has one row or one column. */
FLAG_API FLAG_Bool FLAG_Obj_is_vector(FLAG_Obj obj);
/* Whether the object has no rows or no columns. */
FLAG_API FLAG_Bool FLAG_Obj_has_zero_dim(FLAG_Obj obj);
/* Whether op(A) has the shape of B. */
FLAG_API FLAG_Bool FLAG_Obj_is_conformal_to(FLAG_Trans trans, FLAG_Obj A, FLAG_Obj B);
/* Whether A and B are cut from the same object. */
FLAG_API FLAG_Bool FLAG_Obj_is(FLAG_Obj A, FLAG_Obj B);
/* The address of element (i, j) of an array with these strides. */
FLAG_API void* FLAG_Submatrix_at(FLAG_Datatype datatype, void* buffer, FLAG_Dim i, FLAG_Dim j, FLAG_Dim rs,
                                 FLAG_Dim cs);

/* ---- Reading elements. These wait for the device. ---- */

/* Whether A and B have the same size and elements. They need the same type, unless one is a constant. */
FLAG_API FLAG_Bool FLAG_Obj_equals(FLAG_In A, FLAG_In B);
/* Reads a 1 x 1 object of any type. */
FLAG_API FLAG_Error FLAG_Obj_extract_complex_scalar(FLAG_In alpha, FLAG_Double_complex* value);
/* Reads the real part of a 1 x 1 object of any type. */
FLAG_API FLAG_Error FLAG_Obj_extract_real_scalar(FLAG_In alpha, double* value);
/* Prints A between two lines of text. `format` is a printf format for one number, or for both parts of a complex one.
 */
FLAG_API FLAG_Error FLAG_Obj_show(const char* before, FLAG_In A, const char* format, const char* after);
/* The same, to a file. */
FLAG_API FLAG_Error FLAG_Obj_fshow(FILE* file, const char* before, FLAG_In A, const char* format, const char* after);

/* ---- Between an m x n host array with any strides and the block of A at (i, j), which must lie inside A ---- */

/* block := op(array) */
FLAG_API FLAG_Error FLAG_Copy_buffer_to_object(FLAG_Trans trans, FLAG_Dim m, FLAG_Dim n, const void* buffer,
                                               FLAG_Dim rs, FLAG_Dim cs, FLAG_Dim i, FLAG_Dim j, FLAG_Out A);
/* array := op(block) */
FLAG_API FLAG_Error FLAG_Copy_object_to_buffer(FLAG_Trans trans, FLAG_Dim i, FLAG_Dim j, FLAG_In A, FLAG_Dim m,
                                               FLAG_Dim n, void* buffer, FLAG_Dim rs, FLAG_Dim cs);
/* block := block + alpha op(array) */
FLAG_API FLAG_Error FLAG_Axpy_buffer_to_object(FLAG_Trans trans, FLAG_In alpha, FLAG_Dim m, FLAG_Dim n,
                                               const void* buffer, FLAG_Dim rs, FLAG_Dim cs, FLAG_Dim i, FLAG_Dim j,
                                               FLAG_Out A);
/* array := array + alpha op(block) */
FLAG_API FLAG_Error FLAG_Axpy_object_to_buffer(FLAG_Trans trans, FLAG_In alpha, FLAG_Dim i, FLAG_Dim j, FLAG_In A,
                                               FLAG_Dim m, FLAG_Dim n, void* buffer, FLAG_Dim rs, FLAG_Dim cs);
