/* Back ends, devices, and moving data between them and the host. Part of FLAG.h. */
#pragma once

struct FLAG_Backend;

/* ---- Back ends. The first three may be called before FLAG_Init. ---- */

/* Chooses the back end for new objects. It fails if the name is unknown or the back end cannot start. */
FLAG_API FLAG_Error FLAG_Set_backend(const char* name);
/* Adds a back end, given the table of routines that backends/backend.h describes. */
FLAG_API FLAG_Error FLAG_Backend_register(const struct FLAG_Backend* table);
/* Sets the number of host threads that one routine may use. 0 restores the default. */
FLAG_API FLAG_Error FLAG_Set_threads(int count);
/* Chooses one of the default back end's devices for new objects. It fails if there is no such device. */
FLAG_API FLAG_Error FLAG_Set_device(int index);
/* The name of the default back end, or null after an error. */
FLAG_API const char* FLAG_Backend_name(void);
/* The calling thread's stream on the default device, such as a cudaStream_t. */
FLAG_API void* FLAG_Stream(void);
/* Waits for all the work that the calling thread has started. */
FLAG_API FLAG_Error FLAG_Sync(void);

/* ---- Objects on devices ---- */

/* The name of the back end that holds the object. */
FLAG_API const char* FLAG_Obj_backend(FLAG_Obj obj);
/* Whether the object's elements are in the host's memory. */
FLAG_API FLAG_Bool FLAG_Obj_is_on_host(FLAG_Obj obj);
/* The view of the whole object that `obj` was cut from. */
FLAG_API FLAG_Obj FLAG_Obj_base(FLAG_Obj obj);
/* As FLAG_Obj_attach_buffer, for an array in the memory of the object's device. */
FLAG_API FLAG_Error FLAG_Obj_attach_device_buffer(void* buffer, FLAG_Dim rs, FLAG_Dim cs, FLAG_Obj* obj);
/* As FLAG_Obj_fshow, with complex numbers and constants laid out as libflame prints them. */
FLAG_API FLAG_Error FLAG_Obj_fshow_as_flame(FILE* file, const char* before, FLAG_In A, const char* format,
                                            const char* after);

/* ---- Transfers. The host array is column-major, has A's type, and has a leading dimension `ld`. ---- */

/* Copies the host array into A, and waits. */
FLAG_API FLAG_Error FLAG_Obj_upload(const void* host, FLAG_Dim ld, FLAG_Out A);
/* Copies A into the host array, and waits. */
FLAG_API FLAG_Error FLAG_Obj_download(FLAG_In A, void* host, FLAG_Dim ld);
/* Starts an upload. Do not change the array until FLAG_Sync has returned. */
FLAG_API FLAG_Error FLAG_Obj_upload_async(const void* host, FLAG_Dim ld, FLAG_Out A);
/* Starts a download. Do not use the array until FLAG_Sync has returned. */
FLAG_API FLAG_Error FLAG_Obj_download_async(FLAG_In A, void* host, FLAG_Dim ld);
/* Copies between two views of the same type and size, on any two devices. */
FLAG_API FLAG_Error FLAG_Obj_transfer(FLAG_In from, FLAG_Out to);
/* For libflame.h: copies into or out of A, using a strided host array whose type and size must be A's. Errors are
 * reported under the name `routine`. */
FLAG_API FLAG_Error FLAG_Obj_exchange(const char* routine, FLAG_Bool into_A, FLAG_Out A, FLAG_Datatype datatype,
                                      FLAG_Dim m, FLAG_Dim n, void* host, FLAG_Dim rs, FLAG_Dim cs);

/* ---- Mirrors ----
 *
 * A mirror is a host copy of an object on a GPU, with the same strides. Each C call uploads the mirrored views that it
 * names, downloads those that it wrote, and waits. So a program may use the host pointer between any two C calls. An
 * object on the host needs no mirror, and these calls then work on its own memory. */

/* The host address of the view's first element. The first such call on an object creates its mirror. */
FLAG_API void* FLAG_Obj_mirror_at_view(FLAG_Obj obj);
/* The same, except that for a constant it points to the value in this type. */
FLAG_API void* FLAG_Obj_pointer(FLAG_Datatype datatype, FLAG_Obj obj);
/* Gives an object without a buffer new device memory, and makes the caller's array its mirror. */
FLAG_API FLAG_Error FLAG_Obj_attach_mirror(void* buffer, FLAG_Dim rs, FLAG_Dim cs, FLAG_Obj* obj);
/* C++ calls refuse an object whose mirror is in use. This copies the whole mirror to the device and stops using it,
 * until the program asks for the host address again. It does nothing if there is no mirror. */
FLAG_API FLAG_Error FLAG_Obj_unmap(FLAG_Obj obj);
