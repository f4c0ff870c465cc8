# The CPU addon. CMakeLists.txt builds the same kernels, with the same flags, for the native tests.
{
  'variables': {
    'shared_flags': ['-O3', '-ffp-contract=off', '-fno-math-errno', '-fvisibility=hidden'],
    'avx2_flags': ['-mavx2', '-mfma'],
    'avx512_flags': ['-mavx2', '-mfma', '-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl'],
  },
  'target_defaults': {
    'include_dirs': ['native'],
    'cflags': ['<@(shared_flags)'],
    'xcode_settings': {'OTHER_CFLAGS': ['<@(shared_flags)'], 'MACOSX_DEPLOYMENT_TARGET': '11.0'},
    # The kernels use GCC's vector extensions, which on Windows only Clang has.
    'msbuild_toolset': 'ClangCL',
    # A target with an `isa` is the kernels, compiled for that instruction set.
    'variables': {'isa%': '', 'isa_flags': []},
    'target_conditions': [
      ['isa != ""', {
        'sources': ['native/cpu/kernels.cc'],
        'defines': ['SENTISHIFT_ISA=>(isa)'],
        'cflags': ['>@(isa_flags)'],
        'xcode_settings': {'OTHER_CFLAGS': ['>@(isa_flags)']},
        'msvs_settings': {'VCCLCompilerTool': {'AdditionalOptions': ['/clang:-ffp-contract=off', '>@(isa_flags)']}},
      }],
    ],
  },
  'targets': [
    {
      'target_name': 'sentishift',
      'dependencies': ["<!(node -p \"require('node-addon-api').targets\"):node_addon_api_except_all", 'baseline'],
      'defines': ['NAPI_VERSION=8', 'NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS'],
      'sources': [
        'native/addon/cpu_addon.cc',
        'native/addon/device.cc',
        'native/addon/operations.cc',
        'native/addon/replies.cc',
        'native/addon/values.cc',
        'native/cpu/runtime/backend.cc',
        'native/cpu/runtime/detect.cc',
        'native/cpu/runtime/execute.cc',
        'native/cpu/runtime/memory_pool.cc',
        'native/runtime/thread_pool.cc',
        'native/ops/contract.cc',
        'native/ops/tree.cc',
        'native/text/encode.cc',
        'native/text/tokenizer.cc',
        'native/text/unicode.cc',
        'native/text/vocabulary.cc',
      ],
      'conditions': [
        ['target_arch == "x64"', {'dependencies': ['avx2', 'avx512', 'avx512vnni', 'avx512bf16']}],
        ['target_arch == "arm64"', {'dependencies': ['neon']}],
      ],
    },
    {'target_name': 'baseline', 'type': 'static_library', 'variables': {'isa': 'baseline'}},
  ],
  'conditions': [
    ['target_arch == "x64"', {
      'targets': [
        {
          'target_name': 'avx2',
          'type': 'static_library',
          'variables': {'isa': 'avx2', 'isa_flags': ['<@(avx2_flags)']},
        },
        {
          'target_name': 'avx512',
          'type': 'static_library',
          'variables': {'isa': 'avx512', 'isa_flags': ['<@(avx512_flags)']},
        },
        {
          'target_name': 'avx512vnni',
          'type': 'static_library',
          'variables': {'isa': 'avx512vnni', 'isa_flags': ['<@(avx512_flags)', '-mavx512vnni']},
        },
        {
          'target_name': 'avx512bf16',
          'type': 'static_library',
          'variables': {'isa': 'avx512bf16', 'isa_flags': ['<@(avx512_flags)', '-mavx512vnni', '-mavx512bf16']},
        },
      ],
    }],
    ['target_arch == "arm64"', {
      'targets': [
        {
          'target_name': 'neon',
          'type': 'static_library',
          'variables': {'isa': 'neon', 'isa_flags': ['-march=armv8.2-a+dotprod']},
        },
      ],
    }],
  ],
}
