from Cython.Build import cythonize
from setuptools import Extension, setup

import isi

setup(ext_modules=cythonize([Extension("grouping", ["grouping.pyx"], include_dirs=[isi.get_include()])]))
