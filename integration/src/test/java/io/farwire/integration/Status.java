package io.farwire.integration;

import io.farwire.testkit.Child;
import io.farwire.testkit.Project;
import io.vertx.core.json.JsonObject;
import java.util.List;

/** Reads {@code farwire status PID --json}, as an operator's script would. */
final class Status {
    private Status() {}

    static JsonObject of(long pid) {
        return new JsonObject(
                Child.run(Project.root().resolve("farwire").toString(), "status", Long.toString(pid), "--json"));
    }

    static List<JsonObject> list(JsonObject status, String name) {
        return status.getJsonArray(name).stream().map(JsonObject.class::cast).toList();
    }
}
