--- !<tag:barectf.org,2020/3/config>
trace:
  type:
    native-byte-order: little-endian
    clock-types:
      cycles: {$c-type: uint64_t}
    data-stream-types:
      default:
        $is-default: true
        $default-clock-type-name: cycles
        $features:
          event-record:
            type-id-field-type: {class: uint, size: 8, alignment: 8}
            timestamp-field-type: {class: uint, size: 32, alignment: 8}
        event-record-types:
          w:
            payload-field-type:
              class: struct
              members:
                - a: {field-type: {class: uint, size: 32, alignment: 8}}
                - b: {field-type: {class: uint, size: 64, alignment: 8}}
          w2:
            payload-field-type:
              class: struct
              members:
                - a: {field-type: {class: uint, size: 32, alignment: 8}}
                - b: {field-type: {class: uint, size: 64, alignment: 8}}
                - text: {field-type: {class: string}}
