/* The module ingot._native, through which the package reaches the host. Hold the GIL. */
#pragma once

#include <Python.h>
#include <ingot/plugin.h>

/* Adds the module to sys.modules. `scope` must outlive Python. False with an exception set. */
bool native_install(ingot_scope *scope);

/* An object that stands for the ctx, on the calling thread. NULL with an exception set. */
PyObject *native_open_handle(ingot_ctx *ctx);
/* Releases it. Python may keep it, but from now on its use raises. */
void native_close_handle(PyObject *handle);
