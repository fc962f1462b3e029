package io.farwire.internal.lane;

import io.farwire.internal.runtime.memory.Memory;

/** Makes messages as a lane shows them to a handler. */
public final class Payloads {
    private Payloads() {}

    public static Payload of(Memory block, long length) {
        Payload payload = new Payload(new Payload.Keeper() {
            @Override
            public Memory keep(Payload view) {
                return block;
            }

            @Override
            public Memory block() {
                return block;
            }
        });
        payload.show(block.base(), block.offset(), length);
        return payload;
    }
}
