void main() {
  gl_Position = a_radii_finish.z >= BACKDROP ? vec4(2.0) : u_view * vec4(position(), 1.0);
}
